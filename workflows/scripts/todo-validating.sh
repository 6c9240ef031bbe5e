{% set mode, path = "qa", ".gtd/TODO.md" -%}
{% include "./validating.sh" %}
