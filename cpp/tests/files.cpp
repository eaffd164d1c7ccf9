#include <driftgp/driftgp_field.h>

#include <driftgp/storage.hpp>

#include "harness.hpp"
#include "io/envelope.hpp"

namespace driftgp::tests {

namespace fs = std::filesystem;

/// A new folder, and in it a name that is not ASCII.
struct Folder {
  Folder() { fs::create_directory(path); }
  ~Folder() { fs::remove_all(path); }
  const char* utf8() const { return reinterpret_cast<const char*>(name.c_str()); }

  fs::path path = fs::temp_directory_path() / ("driftgp-" + std::to_string(std::random_device{}()));
  fs::path file = path / u8"größe 測定";
  std::u8string name = file.u8string();
};

TEST(a_saved_fit_comes_back_with_its_bits_and_labels) {
  const Folder folder;
  const auto x = relaxing_path(2'000);
  const Fit expected = fit({x, step});
  const Labels labels{"second", {"a \"note\"\n"}, -999};
  save(summarize({x, step}), folder.file);
  CHECK(throws([&] { load<Fit>(folder.file); }));
  save(expected, folder.file, labels);
  const Saved saved = load(folder.file);
  CHECK(identical(std::get<Fit>(saved.result), expected));
  CHECK(saved.labels.time_unit == "second" && saved.labels.notes == labels.notes);
  CHECK(to_bytes(saved.result, saved.labels) == to_bytes(expected, labels));
  CHECK(std::distance(fs::directory_iterator(folder.path), {}) == 1);

  Fit edited = expected;
  edited.step = -1;
  CHECK(throws([&] { save(edited, folder.file); }));
  CHECK(throws<fs::filesystem_error>([&] { save(expected, folder.path / "absent" / "fit"); }));
  CHECK(throws<fs::filesystem_error>([&] { load(folder.path / "absent"); }));
  CHECK(identical(load<Fit>(folder.file), expected));
}

TEST(a_summary_goes_on_after_c_has_saved_and_loaded_it) {
  const Folder folder;
  const auto x = relaxing_path(12'000);
  const std::span early(x.data(), 10'000), late(x.data() + 10'000, 2'000);
  Summary expected = summarize({early, step});
  save(expected, folder.file, {.time_unit = "day"});
  expected.extend(late);

  driftgp_summary* summary;
  driftgp_fit* handle;
  CHECK(driftgp_fit_load(folder.utf8(), nullptr, &handle) == DRIFTGP_INPUT_ERROR && !handle);
  CHECK(driftgp_summary_load(folder.utf8(), nullptr, &summary) == DRIFTGP_OK);
  CHECK(driftgp_summary_extend(summary, late.data(), late.size(), nullptr) == DRIFTGP_OK);
  CHECK(driftgp_summary_save(summary, folder.utf8()) == DRIFTGP_OK);
  CHECK(load<Summary>(folder.file).state().arrays == expected.state().arrays);
  CHECK(driftgp_fit_summary(summary, nullptr, &handle) == DRIFTGP_OK);
  CHECK(driftgp_fit_save(handle, folder.utf8()) == DRIFTGP_OK);
  CHECK(identical(load<Fit>(folder.file), fit(expected)));
  CHECK(load(folder.file).labels.time_unit == "day");
  CHECK(driftgp_fit_save(handle, nullptr) == DRIFTGP_INPUT_ERROR);
  driftgp_fit_free(handle);
  driftgp_summary_free(summary);

  fs::remove(folder.file);
  CHECK(driftgp_fit_load(folder.utf8(), nullptr, &handle) == DRIFTGP_FILE_ERROR);
}

/// The checksum is made right again, so that the damage reaches the parser and the checks.
TEST(a_damaged_header_is_refused_or_loads_soundly) {
  const auto x = relaxing_path(600);
  const Track track{x};
  std::mt19937 random(1);
  for (const Saveable& result :
       std::vector<Saveable>{fit({x, step}), summarize({x, step}), fit_field(track, {.dt = step}),
                             FieldSummary({&track, 1}, {.dt = step})}) {
    const std::string whole = to_bytes(result), body = whole.substr(whole.find('\n') + 1);
    CHECK(to_bytes(from_bytes(whole).result) == whole);
    CHECK(throws([&] { from_bytes(whole.substr(0, whole.size() - 1)); }));
    int refused = 0;
    for (int trial = 0; trial < 100; ++trial) {
      std::string changed = body;
      changed[random() % body.find('\n')] = "019-e[\""[random() % 7];
      refused +=
          throws([&] { to_bytes(from_bytes(detail::io::first_line(changed) + changed).result); });
    }
    CHECK(refused > 50);
  }
}

}  // namespace driftgp::tests
