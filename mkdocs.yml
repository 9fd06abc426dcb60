site_name: knockwise
site_dir: target/manual
use_directory_urls: false
strict: true
validation: {anchors: warn, omitted_files: warn, unrecognized_links: warn}
theme: {name: readthedocs, highlightjs: false, navigation_depth: 2}
markdown_extensions:
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: {warn_missing_types: false}
            heading_level: 3
            inherited_members: true
            members_order: source
            merge_init_into_class: false
            filters: ["!^_"]
            separate_signature: true
            show_root_heading: true
            show_root_full_path: false
            show_bases: false
            show_source: false
nav:
  - index.md
  - First steps:
      - idea.md
      - quick-start.md
      - tutorial-clinical.md
      - tutorial-omics.md
      - tutorial-gwas.md
  - Guide:
      - data.md
      - real-tables.md
      - selection.md
      - effects.md
      - side-information.md
      - gwas.md
      - intervals.md
      - simulation.md
      - command-line.md
  - Further:
      - hmm.md
      - own-knockoffs.md
      - lasso.md
      - theory.md
  - Evidence:
      - guarantees.md
      - power.md
      - studies.md
      - performance.md
  - Look up:
      - api.md
      - reference.md
