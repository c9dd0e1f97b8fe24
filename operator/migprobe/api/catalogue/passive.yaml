# What `explain` and `audit` can find. A reason in probe.yaml takes its layer and headline from there.

phrases: {}

reasons:
  DriverError:
    layer: device
    headline: The driver cannot be used
    severity: error
    fix: >-
      Look for NVRM lines in `dmesg`. After a driver upgrade, reboot. If only a container is
      affected, restart it.
    evidence:
      explain: >-
        NVML cannot start, a GPU is lost, or a value cannot be read. Severity: error; warning for
        `ERR!`. How sure: certain. `ERR!` may pass by itself.

  XidError:
    layer: device
    headline: The driver has reported an Xid error
    severity: error
    fix: >-
      Look the number up in NVIDIA's Xid catalogue, and find its time in `dmesg`: the exporter
      repeats the last Xid until it restarts. Then restart the exporter, since profiling can stick
      after an Xid.
    evidence:
      explain: >-
        A non-zero Xid. Severity: error. How sure: certain, but it may be old.
      audit: >-
        A non-zero Xid in the window. Severity: error. How sure: certain, but the exporter repeats
        an old one.

  Throttled:
    severity: error
    fix: Check the cooling and the power supply.
    evidence:
      explain: >-
        A thermal or hardware slowdown, or the power brake. Not the software power cap. Severity:
        error; warning if only in the past. How sure: the driver's own word.
      audit: >-
        The mask of clock events shows a thermal or hardware slowdown now. Severity: error. How
        sure: certain.

  AllocatedButIdle:
    layer: device
    headline: A device is allocated, but idle
    severity: warning
    fix: >-
      Find out what the holder waits for, such as data, the CPU or a request. If it is done, release
      the device.
    evidence:
      explain: >-
        Activity of at most 2%, and a pod or 800 MiB. With a compute process 500 MiB; with only
        graphics processes 4 GiB. Severity: warning. How sure: certain for those samples. One job on
        all GPUs is likely until a process table shows it.
      audit: >-
        A pod holds a device now, and lately has held it without passing 2%. Severity: warning. How
        sure: likely: a slice stuck at 0 looks the same. Also with `--pod`.

  HollowLoad:
    layer: device
    headline: A kernel is always running, but on few SMs
    severity: warning
    fix: Judge the work by SM activity. Use larger batches or kernels, or a smaller slice.
    evidence:
      explain: >-
        `GPU_UTIL` or engine activity of 90% or more, and SM activity above 0 and at most 20%.
        Severity: warning. How sure: certain within one run, likely across runs.
      audit: >-
        Activity averaged 90% or more, and SM activity never passed 20%, lately or over the window.
        Severity: warning. How sure: certain. Also with `--pod`.

  SharedDevice:
    severity: note
    fix: Read the activity as the device's, not as one pod's, and take `max` over its pods.
    evidence:
      explain: >-
        Several pods on one device in one snapshot. Severity: note. How sure: certain, unless a
        paste without times joins two moments.
      audit: >-
        The same evidence, in Prometheus. Severity: note. Also with `--pod`.

  WorkloadFillsDevice:
    layer: device
    headline: The workload keeps its device busy
    severity: note
    fix: Nothing. To do more, it needs a larger device or more of them.
    evidence:
      audit: >-
        With `--pod`. Activity averaged 80% or more. Severity: note. How sure: likely. Without SM
        activity, a hollow load looks the same.

  WorkloadUnderfills:
    layer: device
    headline: The workload leaves its device partly idle
    severity: warning
    fix: Feed it more work at a time, or ask for a smaller slice.
    evidence:
      audit: >-
        With `--pod`. Activity averaged less than 80%. Severity: warning. How sure: likely, or
        possible where it stayed under the ceiling.

  DcgmFailed:
    layer: exporter
    headline: DCGM or the exporter has failed
    severity: error
    fix: Check that `nvidia-smi` and `dcgmi discovery -l` work where DCGM runs.
    evidence:
      explain: >-
        Another fatal message of the exporter or `dcgmi`, a failure to collect metrics, or a lost
        host engine. Severity: error. How sure: certain. Or: Any other error in their log, except
        about CPUs, NVLink or NVSwitch. Severity: warning. How sure: possible: it may be harmless.

  ProfilingRestricted:
    severity: error
    fix: >-
      Run DCGM with the SYS_ADMIN capability (`--cap-add SYS_ADMIN`). Or load the driver with
      NVreg_RestrictProfilingToAdminUsers=0. Both are set on the host, so on a rented machine ask
      the provider. Until then, use GPU_UTIL for a whole GPU.
    evidence:
      explain: >-
        A message about root or `SYS_ADMIN`. `RmProfilingAdminOnly: 1` is a warning beside missing
        fields, and alone a note. Severity: error. How sure: certain from a message, likely
        otherwise.

  ProfilingUnsupported:
    severity: error
    fix: >-
      Use GPU_UTIL: DCGM profiles only data-centre GPUs from Volta on. On a vGPU, the host's
      administrator must enable profiling for the guest.
    evidence:
      explain: >-
        DCGM says so. A GeForce or pre-Volta name is a note, or beside missing fields a warning, as
        is a vGPU's. Severity: error. How sure: certain from a message, likely from a name.

  ProfilingMetricsMissing:
    severity: error
    fix: >-
      Add DCGM_FI_PROF_GR_ENGINE_ACTIVE to the exporter's counters file. If it is there, check that
      DCGM's profiling module is installed and supports the GPU, and that no second DCGM or profiler
      holds the counters.
    evidence:
      explain: >-
        The log says so, the fields are always N/A, or a node has 7 basic fields and no profiling
        field, with no sign of `...`, `head` or a narrowing `grep`. Severity: error; warning for a
        dump of whole GPUs. How sure: certain from a log. A dump may have been cut, and a first
        sample is often N/A. Or: A field turns N/A after a value in its run, or one run has only
        N/A, 3 times or more. Severity: error; warning if values return. How sure: likely.
      audit: >-
        A GPU has had basic fields for 5 minutes, and has no engine or SM activity. Severity: error
        on slices, else warning. How sure: certain.

  ProfilingStuck:
    severity: error
    fix: Restart the exporter and the host engine. A probe of the device would prove it.
    evidence:
      explain: >-
        Engine or SM activity is exactly 0 while the other, or `GPU_UTIL`, is 50% or more:
        throughout a run, or for 3 samples in a row. Severity: warning. How sure: possible: the load
        may have just begun. Or: Of `nvidia-smi` and DCGM's `GPU_UTIL`, one is 50% or more and the
        other at most 2%. Severity: warning. How sure: possible: they may be from different moments.
      audit: >-
        Activity stayed at 0 while `GPU_UTIL` averaged 50% or more, lately or in an earlier 15
        minutes, tried at 5-minute steps. Severity: error. How sure: likely. Or: A value between 2%
        and 90% has not changed lately. Or all slices of a card stayed at 0 while its power varied
        by 100 W, lately or over the window. Severity: warning. How sure: possible.

  ScaledToSmallestSlice:
    severity: warning
    fix: >-
      Prove it with a known load. Then give each GPU slices of one size, or record corrected values
      with `migprobe rules --correct-mixed`.
    evidence:
      explain: >-
        A slice peaks at 95% to 102% of its smallest sibling's size over its own, and none on that
        GPU is above its own ceiling. Severity: warning. How sure: possible: a partial load looks
        the same.
      audit: >-
        [Slices dwell at a ceiling](audit.md#the-ceiling). Severity: warning. How sure: possible or
        likely, never certain. Also with `--pod`, where a pod at the ceiling may in truth be full.

  ScaledToWholeGpu:
    severity: warning
    fix: >-
      Prove it with a known load. Then look for an exporter fork or a recording rule that weights
      slices by size.
    evidence:
      explain: >-
        The same at its share of the card, for a slice above 1g and below the whole. A card has 4
        slices if it is named as an A30 or RTX PRO 6000, and otherwise 7. Severity: warning. How
        sure: possible, likewise.

  ValueOutOfRange:
    severity: error
    fix: >-
      Filter such values out of queries. Upgrade the exporter if it prints blank markers, and look
      for a change of unit otherwise.
    evidence:
      explain: >-
        A ratio above 1, a percentage above 100, a negative value, or DCGM's blank marker. Severity:
        error; warning up to 1.1 or 110%. How sure: certain.
      audit: >-
        Activity above 100%. Severity: error; warning up to 110%. How sure: certain.

  PodLabelsMissing:
    severity: warning
    fix: >-
      On Kubernetes, set DCGM_EXPORTER_KUBERNETES=true and mount the kubelet's pod-resources socket.
      Elsewhere, this is normal.
    evidence:
      explain: >-
        A device is in use and no series names a workload, or the log says that the mapping failed.
        Severity: warning. How sure: certain, but normal outside Kubernetes.
      audit: >-
        A node has a busy device, and none of its series [names a
        workload](prometheus.md#whose-pod-a-series-names). Severity: warning; a note if no node
        names a pod. How sure: certain.

  DuplicateSeries:
    severity: warning
    fix: Scrape each exporter once, list each field once, and merge replicas. Until then, use `max`.
    evidence:
      explain: >-
        One device and metric twice in one snapshot, other than for each pod or event. Severity:
        warning. How sure: certain, unless a poll that never changed was pasted.
      audit: >-
        A device has several jobs, instances or replicas, now and 5 minutes ago. Severity: warning.
        How sure: certain.

  PodLabelsRenamed:
    severity: note
    fix: >-
      Select by that label, or set honorLabels: true on the ServiceMonitor.
    evidence:
      explain: >-
        The workload is in `exported_pod` or `pod_name`. Severity: note. How sure: certain.
      audit: >-
        The same evidence, in Prometheus. Severity: note.

  GpuUtilAbsentOnMig:
    severity: note
    fix: >-
      Plot DCGM_FI_PROF_GR_ENGINE_ACTIVE. It is reported for each slice, and a saturated slice
      should read about 1, whatever its size.
    evidence:
      explain: >-
        Under MIG, `GPU_UTIL` is absent, N/A, or 0 beside activity. Severity: note. How sure:
        certain.
      audit: >-
        The same evidence, in Prometheus. Severity: note.

  ParentValueRepeated:
    layer: exporter
    headline: Each slice repeats a value of the whole card
    severity: note
    fix: Take `max by (UUID)` before any sum.
    evidence:
      explain: >-
        Power, energy, temperature or clocks on several slices of a card. Severity: note. How sure:
        certain.
      audit: >-
        The same evidence, in Prometheus. Severity: note.

  MigProfileMislabelled:
    layer: exporter
    headline: The exporter gives a MIG profile a wrong name
    severity: note
    fix: Join on UUID and GPU_I_ID, and rely only on the number before the g.
    evidence:
      explain: >-
        A profile is 1 GB short of a known one, as `7g.79gb`. Severity: note. How sure: likely.

  PrometheusUnreachable:
    severity: note
    fix: >-
      Check the URL and the credentials. If a query is too costly, shorten --since, narrow it with
      --matcher, or raise --timeout.
    evidence:
      audit: >-
        No usable answer. Severity: note, with exit code 3. How sure: certain.

  QueryEmpty:
    severity: error
    fix: Use a metric and labels that the slices have.
    evidence:
      audit: >-
        With `--dashboard`. A query needs `GPU_UTIL` or `MEM_COPY_UTIL`, or a metric or labels that
        no slice has. Or it selects by a variable in `pod` or `namespace`, while the workload is in
        another label. On a fleet with no slices, a panel that only MIG would break is a note.

  QueryDisagrees:
    severity: error
    fix: Plot the series that `migprobe rules` records.
    evidence:
      audit: >-
        With `--dashboard`. A query sums a value that each slice repeats from its card, sums the
        slices' ratios, takes a rate of activity, or shows a ratio in the unit `percent`. A plain
        average over slices of different sizes is a warning. On a fleet with no slices, a panel that
        only MIG would break is a note.
