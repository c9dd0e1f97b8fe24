# What `migprobe check` says besides its findings.
phrases:
  watching_the_exporter: Measuring how often the exporter's values change.
  playing_the_load: Running full, then half load on {{ uuid }}, for {{ hold }} s each.
  awaiting_samples: Waiting for the last samples.
  device_may_be_in_use: >-
    {% set also = joiner(", and") %}{{ uuid }} may be in use:
    {%- if usage.processes %}{{ also() }} processes run on it ({{ usage.processes }}){% endif %}
    {%- if usage.held_mib is none %}{{ also() }} NVML does not tell whether its memory is held
    {%- elif usage.held_mib %}{{ also() }} {{ usage.held_mib }} MiB of its memory are held{% endif %}
    {%- if usage.percent %}{{ also() }} it is {{ usage.percent }}% busy{% endif %}.
  burner_left_no_report: The burner exited with code {{ code }}, and wrote no report.
  slice_has_no_counters: Before Hopper, NVML has no activity counter for a slice.

  # Why a check cannot start.
  no_driver: "no usable NVIDIA driver: {{ error }}. `migprobe demo` needs no GPU."
  no_permission: '{{ error }}. {% include "join_the_group" %}'
  no_such_device: >-
    '{{ wanted }}' is not one of the devices here (
    {%- for uuid in uuids %}{{ loop.index0 }}: {{ uuid }}{{ "" if loop.last else ", " }}
    {%- else %}none{% endfor %})
  slice_not_located: >-
    NVML does not tell where {{ uuid }} is on its GPU. {% include "use_the_exporter" %}
  bad_exporter_url: "--exporter: expected http(s)://HOST[:PORT][/PATH]"
  exporter_unreadable: "cannot read {{ url }}: {{ error or 'no answer in time' }}"
  not_an_exporter: "{{ url }} has no DCGM series. Is it the DCGM exporter's page?"
