/* Trades saved files with test_cpp.py, in the current folder.
 *
 * It goes on with the summaries "one" and "two", of one and of two variables, from rows of
 * t, x and y on standard input, or starts them. It saves them and their fits, but first prints
 * the drift of any fits that are already there.
 */
#include <driftgp/driftgp_field.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 1000 };

static void check(driftgp_status status) {
  if (status == DRIFTGP_OK) return;
  fprintf(stderr, "%s\n", driftgp_last_error());
  exit(1);
}

static int found(driftgp_status status) {
  if (status != DRIFTGP_FILE_ERROR) check(status);
  return status == DRIFTGP_OK;
}

int main(void) {
  double t[ROWS], x[ROWS], xy[2 * ROWS], a[2];
  const double point[] = {0.5, -0.5};
  for (int i = 0; i < ROWS; ++i) {
    if (scanf("%lf %lf %lf", &t[i], &x[i], &xy[2 * i + 1]) != 3) return 2;
    xy[2 * i] = x[i];
  }

  driftgp_summary* one;
  driftgp_fit* fit;
  if (found(driftgp_fit_load("fit-é", NULL, &fit))) {
    check(driftgp_fit_evaluate(fit, DRIFTGP_DRIFT, point, 1, 0.95, a, NULL, NULL, NULL));
    printf("%.17g\n", a[0]);
  }
  driftgp_fit_free(fit);
  if (!found(driftgp_summary_load("one", NULL, &one))) check(driftgp_summary_new(NAN, NULL, &one));
  check(driftgp_summary_extend(one, x, ROWS, t));
  check(driftgp_summary_save(one, "one"));
  check(driftgp_fit_summary(one, NULL, &fit));
  check(driftgp_fit_save(fit, "fit-é"));

  driftgp_field_summary* two;
  driftgp_field* field;
  driftgp_field_options options;
  driftgp_field_default_options(&options);
  options.dt = t[1] - t[0], options.variables = 2;
  if (found(driftgp_field_load("field", NULL, &field))) {
    check(driftgp_field_evaluate(field, DRIFTGP_FIELD_DRIFT, point, 1, a));
    printf("%.17g\n%.17g\n", a[0], a[1]);
  }
  driftgp_field_free(field);
  if (!found(driftgp_field_summary_load("two", NULL, &two)))
    check(driftgp_field_summary_new(&options, &two));
  check(driftgp_field_summary_extend(two, xy, ROWS));
  check(driftgp_field_summary_save(two, "two"));
  check(driftgp_field_fit_summary(two, &field));
  check(driftgp_field_save(field, "field"));

  driftgp_fit_free(fit), driftgp_summary_free(one);
  driftgp_field_free(field), driftgp_field_summary_free(two);
  return 0;
}
