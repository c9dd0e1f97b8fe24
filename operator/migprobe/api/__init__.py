"""The resources, and the evidence and findings in them. The CRDs are generated from these."""
