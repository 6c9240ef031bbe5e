{% set mode, path = "review", ".gtd/REVIEW.md" -%}
{% include "./validating.sh" %}
