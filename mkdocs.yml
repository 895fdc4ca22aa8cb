# `make docs` builds the site, and `.venv/bin/mkdocs serve` shows it.
site_name: Ulna
site_dir: build/site
use_directory_urls: false
hooks: [docs/site_hooks.py]
watch: [README.md, CONTRIBUTING.md, examples]
exclude_docs: "*.py"
not_in_nav: /source/
validation: {absolute_links: warn, anchors: warn, unrecognized_links: warn}

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: blue grey}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: blue grey}

markdown_extensions:
  - toc: {permalink: true}
  - pymdownx.highlight
  - pymdownx.superfences:
      custom_fences:
        - {name: mermaid, class: mermaid, format: !!python/name:pymdownx.superfences.fence_code_format ""}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            preload_modules: [ulna_client, ulna_core]
            separate_signature: true
            show_root_heading: true
            show_signature_annotations: true
            show_source: false

nav:
  - Overview: index.md
  - install.md
  - Tutorials:
      - For a researcher: tutorial.md
      - For a teacher: classroom.md
      - For the owner of a kit: setup.md
      - For a ROS user: ros-tutorial.md
      - examples.md
  - Driving:
      - launch.md
      - python.md
      - The client: client.md
      - control.md
      - guard.md
      - Teleoperation: teleop.md
      - viewing.md
  - Simulating:
      - simulation.md
      - scenes.md
      - robots.md
      - cameras.md
  - Hardware:
      - hardware.md
      - calibration.md
      - ouro-link.md
      - firmware.md
      - ouro.md
      - ouro-parts.md
  - Data and learning:
      - recording.md
      - comparing.md
      - datasets.md
      - policies.md
      - learning.md
      - lerobot.md
  - ROS 2:
      - topics.md
      - ros.md
      - rviz.md
      - probes.md
  - Reference:
      - api.md
      - protocol.md
      - architecture.md
      - extending.md
      - speed.md
      - testing.md
      - contributing.md
