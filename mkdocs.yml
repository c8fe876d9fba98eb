site_name: deap_imbalance
theme:
  name: readthedocs
exclude_docs: |
  *.py
  __pycache__/
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - index.md
  - Using:
      - command-line.md
      - data.md
      - model-file.md
      - plots.md
      - cluster.md
      - pitfalls.md
  - Methods:
      - ensemble.md
      - scorecard.md
      - features.md
      - mogasamp.md
      - ddae.md
      - search.md
  - Research:
      - deap.md
      - variants.md
      - extending.md
      - studies.md
      - baselines.md
      - benchmarks.md
      - reproductions.md
  - Reference:
      - run-folder.md
      - architecture.md
      - api.md

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            # The docstrings name several parameters on a line, and leave types to annotations.
            docstring_options: { warnings: false }
            filters: public # What a module's __all__ names.
            inherited_members: true
            merge_init_into_class: true
            show_if_no_docstring: true
            show_root_heading: true
            show_source: false
