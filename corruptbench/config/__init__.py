"""YAML to frozen, validated objects."""
