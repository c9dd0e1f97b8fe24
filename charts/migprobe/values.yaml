prometheus:
  # Required. The Prometheus that scrapes the DCGM exporter, as the operator's pod reaches it.
  url: ""

# How often the metrics are refreshed. These set the default hold and the wait for samples, so
# change them if yours differ. The defaults are the DCGM exporter's and its ServiceMonitor's.
exporter:
  collectInterval: 30s
  scrapeInterval: 15s

image:
  # Where `make images` pushed them, such as registry.example.com/gpu.
  registry: ""
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Such as [{name: my-registry}]. The Secrets must be in the release's namespace.
  pullSecrets: []

operator:
  imageName: migprobe-operator
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 512Mi}

burner:
  imageName: migprobe-burner
  # Set to nvidia where that is not the nodes' default container runtime.
  runtimeClassName: ""
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
  # How long a burner may wait for a free device, and then again for its image.
  startTimeout: 5m
