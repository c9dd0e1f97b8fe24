# What the operator says of a probe and its runs. Its reasons are defined in probe.yaml.

phrases: {}

reasons: {}
