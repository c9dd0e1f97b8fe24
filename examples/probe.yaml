apiVersion: migprobe.dev/v1alpha1
kind: UtilizationProbe
metadata:
  name: example
spec:
  # As your pods request it. For a whole GPU, or the `single` MIG strategy: nvidia.com/gpu
  resource: nvidia.com/mig-4g.40gb
