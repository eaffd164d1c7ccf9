# Build with `zensical build --strict`. `mkdocs build --strict` works too, in a plainer theme.
site_name: driftgp
site_description: Learn the drift and diffusion of a stochastic process from a recording
site_dir: build/site
use_directory_urls: false # so that the built site also opens without a server

nav:
  - Home: index.md
  - Get started:
      - tutorial.md
      - recipes.md
  - Guide:
      - fitting.md
      - files.md
      - diagnosis.md
      - answers.md
      - windows.md
      - forces.md
      - fields.md
  - Reference:
      - api.md
      - command-line.md
      - cpp.md
      - saved-files.md
  - Method and evidence:
      - method.md
      - paper.md
      - accuracy.md
      - real-recordings.md
      - benchmarks.md
  - architecture.md

validation:
  omitted_files: warn
  anchors: warn

markdown_extensions:
  - tables
  - toc:
      permalink: true
      toc_depth: 3
  - pymdownx.highlight
  - pymdownx.superfences
  - pymdownx.snippets:
      check_paths: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            allow_inspection: false # reads the source, so the site needs no compiled core
            docstring_section_style: list
            filters: ["!^_", "^__call__$"]
            heading_level: 3
            inherited_members: true
            members_order: source
            separate_signature: true
            show_attribute_values: false
            show_bases: false
            show_if_no_docstring: true
            show_labels: false
            show_overloads: false
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            show_symbol_type_toc: true
            signature_crossrefs: true
