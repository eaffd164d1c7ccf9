"""Several variables, inertia and inputs: `fit_field` and what it returns."""
