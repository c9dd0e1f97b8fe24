phrases:
  run_again: >-
    {% if not local %}To probe again, set the probe's annotation migprobe.dev/run-now to a new
    value.{% endif %}

reasons:
  TelemetryAgrees:
    layer: all
    verdict: Passed
    severity: note
    headline: >-
      {{ reader }} follows the true load
    fix: None. To check a dashboard too, use [`queries`](queries.md).
    evidence:
      probe: >-
        The exporter's series follow the load. After a query's error, it says that the exporter is
        not to blame. Both levels are within the tolerance, under [every timing](method.md#the-fit)
        that the samples allow. The message says what it read [at rest](method.md#at-rest), or why
        that was not seen. How sure: For this device, at this time.

  ResourceNotOffered:
    layer: cluster
    verdict: Skipped
    headline: No load ran, since no node offers the resource
    fix: Use one of those listed. Under the `single` strategy, slices are `nvidia.com/gpu`.
    evidence:
      probe: >-
        No matching node offers the resource, or only [through MPS or dynamic
        MIG](clusters.md#what-else-you-may-run). The nodes' allocatable resources, their labels, and
        their ResourceSlices. How sure: Certain.

  NoFreeDevice:
    layer: cluster
    verdict: Skipped
    headline: No load ran, since no device was free
    fix: Try later, or tolerate the taint that it names.
    evidence:
      probe: >-
        The pod found no place within `burner.startTimeout`, or within 5 s on a given node. The
        scheduler's explanation, or the pod's scheduling gates. How sure: Certain.

  Preempted:
    layer: cluster
    verdict: Skipped
    headline: The burner had to give its device up
    fix: None.
    evidence:
      probe: >-
        A workload needed the device, or the pod was evicted, as by a descheduler. The pod's
        `DisruptionTarget` condition, or under DRA [a claim that waits](fleet.md#dra). How sure:
        Certain. If the operator is down until the pod is gone, the reason is `BurnerFailed`.

  NodeInMaintenance:
    layer: cluster
    verdict: Skipped
    headline: The probe stood back for maintenance
    fix: Wait.
    evidence:
      probe: >-
        The run's node, or every node that could take it, is out of service. The chart's pause
        switch gives it too. The node is cordoned, not ready, being removed by an autoscaler or
        gone, has lacked the resource for 25 s, or its `nvidia.com/mig.config.state` is `pending` or
        `rebooting`. If that happens after the load, it also excuses telemetry that does not fit,
        but a cordon does not. How sure: Certain.

  OperatorError:
    layer: cluster
    verdict: Inconclusive
    headline: The operator could not finish or read the run
    fix: Read the operator's log, and check that the CRDs are of its version.
    evidence:
      probe: >-
        The operator could not finish the run. That says nothing about the burner, the GPU or the
        telemetry. An error in the operator, which the message quotes, or a status that the API
        server would not store. After a [rollback](compatibility.md#rolling-back), a probe also
        gives it for a run that the operator cannot read. How sure: Certain.

  CoverageIncomplete:
    layer: cluster
    verdict: Skipped
    headline: Some of the resources went unchecked
    fix: Run again when a device of each is free, or narrow `resource`.
    evidence:
      probe: >-
        Some of the probe's resources passed, and others have no recent pass on any node. As a note,
        it says that a failure is [from before an edit](fleet.md#after-an-edit). The probe's runs.
        The message names each resource, and why it went unchecked. How sure: Certain.

  BurnerFailed:
    layer: burner
    verdict: Inconclusive
    headline: The burner could not play its load
    fix: It follows from the cause, which the message quotes.
    evidence:
      probe: >-
        There was no complete load. The pod was refused, could not start, crashed, ran out of
        memory, was deleted or gave no readable report. A pod that cannot start is given up after 45
        s on its node, and a slow pull after `burner.startTimeout`. Or the burner [could not
        finish](burner.md#failures), or lacked the CPU to hold a level. How sure: Certain.

  BurnersInStep:
    layer: burner
    verdict: Inconclusive
    headline: The load cannot be told from another burner's
    fix: >-
      Probe again while no other burner runs. In a query, select the device with `$uuid` and `$gi`.
    evidence:
      probe: >-
        The readings are right, but may be those of another burner's device. The series fits
        [another burner's load](method.md#burners-that-overlap) as well as this one's. Or a query
        that does not select the device agrees while other burners were in its reach, or agrees only
        later. How sure: It claims nothing about the exporter.

  WrongResults:
    layer: device
    verdict: Failed
    headline: The GPU computes wrong results
    fix: Keep workloads off the GPU, and run `dcgmi diag -r 3`.
    evidence:
      probe: >-
        The GPU computes wrongly. A result differed from the exact answer, on the SM that is named.
        How sure: Certain on an H100. Elsewhere the kernels have not run, so if every SM is wrong,
        suspect them too.

  DeviceUnhealthy:
    layer: device
    verdict: Failed
    headline: The device plugin has marked a device as unhealthy
    fix: >-
      Look for Xid errors in the node's kernel log. Restart the device plugin once the GPU is
      mended.
    evidence:
      probe: >-
        The device plugin has taken a device of the resource out of service, as NVIDIA's does after
        an Xid error. The node's capacity is above what is allocatable, while another of its devices
        is healthy. The verdict waits 25 s from that change, in case the plugin only restarts. It is
        an error if that began during the probe, if no such device is left, or under `EverySlice`.
        Otherwise it is a warning, also on a fleet's probe. How sure: The plugin's own word. The
        kubelet gives only counts, so among several devices it may not be the burner's. It reports
        every 10 s, so a cordon that comes sooner stops the burner as `NodeInMaintenance`. For 5
        minutes it also counts the slices of an earlier layout as unhealthy. Those are left out if
        the operator saw the change, or GPU Feature Discovery's labels show it.

  NoHealthyDevice:
    layer: device
    verdict: Inconclusive
    headline: The node's devices are all unhealthy, or its device plugin is down
    fix: Check that the device plugin runs, then look for Xid errors.
    evidence:
      probe: >-
        All of the node's NVIDIA devices are unhealthy, or its device plugin is down. None is
        allocatable, on a node that is in service. The verdict waits as for `DeviceUnhealthy`. How
        sure: The two causes look the same in the node's status.

  WrongDevice:
    layer: device
    verdict: Failed
    headline: The burner did not get the device that it asked for
    fix: Restart the device plugin after a change of layout.
    evidence:
      probe: >-
        The pod did not get the profile that it asked for. A whole GPU, a slice of another size or
        memory, or a compute instance where the resource names something else. How sure: Certain.

  LoadFellShort:
    layer: device
    verdict: Failed
    headline: The device does less work than it should
    fix: Look for MPS clients, then suspect the hardware.
    evidence:
      probe: >-
        The device is too slow. The counted work was [too low](method.md#proving-the-load), or an SM
        did no work. How sure: The shortfall is measured; its cause is not.

  Throttled:
    layer: device
    verdict: Failed
    headline: Heat or the power supply holds the GPU back
    fix: Check the cooling and the power supply.
    evidence:
      probe: >-
        Heat or the power supply holds the GPU back. A thermal or hardware slowdown, or the power
        brake, for a fifth of a level or more. It is a warning if briefer, if software thermal costs
        under a tenth of the clock, or if the clock is under 35% of the rated one for another
        reason. The software power cap alone is no finding. How sure: The driver's own word.

  SharedDevice:
    layer: device
    verdict: Inconclusive
    headline: Another process on the device spoiled the measurement
    fix: Stop the other process, or probe a device without MPS that is a whole GPU instance.
    evidence:
      probe: >-
        The burner did not have the device to itself. The kernel stood still for over 1% of its
        time. Or the load fell short, and the device read far above the burner's second level. Or
        the device is shared by [MPS](burner.md#mps), or is a compute instance, whose GPU instance
        the exporter reports as a whole. How sure: Pauses are direct evidence. The second sign could
        also be a slow GPU with a stuck series.

  ExtraDevicesVisible:
    layer: device
    verdict: Passed
    severity: warning
    headline: The pod sees more than its one device
    fix: Look for `NVIDIA_VISIBLE_DEVICES=all`.
    evidence:
      probe: >-
        The pod sees more than its one device. NVML's list inside the pod. How sure: Certain.

  SeriesMissing:
    layer: exporter
    verdict: Failed
    acceptable: true
    headline: The telemetry has no series for the device
    fix: Check that the exporter runs and is scraped. Restart it after a change of layout.
    evidence:
      probe: >-
        Prometheus does not know the device. A complete answer with no DCGM series for its `UUID`
        and `GPU_I_ID`. How sure: Certain for this store and the chart's matchers.

  ProfilingMetricsMissing:
    layer: exporter
    verdict: Failed
    acceptable: true
    headline: >-
      {{ reader }} gives no activity for the device
    fix: Add the field to the counters file, or read the exporter's log.
    evidence:
      probe: >-
        The device has no activity series. This and the next two are only warnings for a whole GPU
        with `GPU_UTIL`. Other series, but no sample of engine or SM activity, and neither of the
        next two causes. How sure: The absence is certain.

  ProfilingRestricted:
    layer: exporter
    verdict: Failed
    acceptable: true
    headline: >-
      {{ reader }} is probably not allowed to read the GPU's counters
    fix: >-
      Give the exporter `SYS_ADMIN`, or load the driver with
      `NVreg_RestrictProfilingToAdminUsers=0`. That is set on the host, where root in a container
      cannot reach.
    evidence:
      probe: >-
        The exporter may not read the counters. No profiling series, a GPU before Hopper, and
        `RmProfilingAdminOnly: 1`. That value is the driver's default, and alone is no fault. How
        sure: Likely. A counters file with no profiling field looks the same.

  ProfilingUnsupported:
    layer: exporter
    verdict: Failed
    acceptable: true
    headline: >-
      {{ reader }} probably cannot profile this device
    fix: Use `GPU_UTIL`, or have profiling enabled for the guest.
    evidence:
      probe: >-
        DCGM cannot profile this device. No profiling series, on a GPU before Volta, a consumer card
        or a vGPU. How sure: Likely: it goes by the product's name.

  ProfilingStuck:
    layer: exporter
    verdict: Failed
    acceptable: true
    headline: >-
      {{ reader }} gives a value that does not move with the load
    fix: Restart the exporter and the host engine.
    evidence:
      probe: >-
        A series does not move. It stayed flat from the start of the load until the wait ended. How
        sure: High. Samples that are later than the whole wait look the same.

  ScaledToSmallestSlice:
    layer: exporter
    verdict: Failed
    acceptable: true
    firm: true
    headline: >-
      {{ reader }} reads low, as if scaled to the GPU's smallest slice
    fix: >-
      Give the GPU slices of one size, or use [the query in the
      fix](queries.md#correcting-a-mixed-layout).
    evidence:
      probe: >-
        The larger slices of a mixed layout read too low, as users
        [report](https://github.com/NVIDIA/DCGM/issues/138) of A100s. The gain is the smallest slice
        on the GPU over this one: 0.25 for a 4g beside a 1g. How sure: The gain is measured. The
        cause is a match, since migprobe cannot see inside DCGM. Where the next reason fits too, as
        for a 4g beside a 2g, the message names both.

  ScaledToWholeGpu:
    layer: exporter
    verdict: Failed
    acceptable: true
    firm: true
    headline: >-
      {{ reader }} reads low, as if scaled to the whole GPU
    fix: Look for an exporter fork, or a rule that weights slices.
    evidence:
      probe: >-
        A saturated slice should read about 100%, and reads its share of the card. The gain is the
        slice's share of the compute slices or SMs: 0.57 for a 4g. How sure: As for the reason
        above.

  ReadsLow:
    layer: exporter
    verdict: Failed
    acceptable: true
    headline: >-
      {{ reader }} reads below the true load
    fix: Restart the exporter, and report it with the evidence if it persists.
    evidence:
      probe: >-
        A level reads too low. It is out of tolerance under every timing, and no known scaling fits.
        Or the series falls as the load rises. How sure: The error is measured; no cause is claimed.

  ReadsHigh:
    layer: exporter
    verdict: Failed
    acceptable: true
    headline: >-
      {{ reader }} reads above the true load
    fix: Look for an MPS client on the device, then restart the exporter.
    evidence:
      probe: >-
        A level reads too high. As for `ReadsLow`. How sure: As for `ReadsLow`.

  ActiveAtRest:
    layer: exporter
    verdict: Failed
    acceptable: true
    headline: >-
      {{ reader }} shows activity on an idle device
    fix: Look for a process outside Kubernetes with `nvidia-smi`, then restart the exporter.
    evidence:
      probe: >-
        An idle device reads as busy, so it is billed, and keeps an autoscaler scaled out. After the
        load, a series [never came down](method.md#at-rest), although no pod was named on the
        device, or only the burner, which had ended. How sure: The reading is measured. Work that no
        pod label names looks the same.

  ValueOutOfRange:
    layer: exporter
    verdict: Failed
    acceptable: true
    firm: true
    headline: >-
      {{ reader }} gives a ratio outside 0 to 1
    fix: >-
      Look for a change of unit. DCGM is [reported](https://github.com/NVIDIA/DCGM/issues/152) to do
      this on A100 slices.
    evidence:
      probe: >-
        A ratio is not between 0 and 1. A sample below 0, or above 1 by more than the tolerance. NaN
        and DCGM's blank markers are no samples. How sure: Certain.

  WrongSlice:
    layer: exporter
    verdict: Failed
    acceptable: true
    headline: >-
      {{ reader }} shows the load on another device
    fix: Restart the exporter.
    evidence:
      probe: >-
        The load shows on another device. The device's series does not follow the load, and that of
        another on the node does, within 5%. How sure: High. A tenant could play the same two levels
        by chance.

  MirroredOnSiblings:
    layer: exporter
    verdict: Failed
    acceptable: true
    firm: true
    headline: >-
      {{ reader }} shows the load on slices that were not loaded
    fix: Check that the exporter watches GPU instances.
    evidence:
      probe: >-
        Slices of one GPU show one value. A sibling has the same samples as the loaded slice. How
        sure: High. A sibling whose own burner plays the same load does not count.

  PodLabelsWrong:
    layer: exporter
    verdict: Failed
    acceptable: true
    headline: >-
      {{ reader }} charges the load to the wrong pod
    fix: Restart the exporter. Under time-slicing, set `KUBERNETES_VIRTUAL_GPUS=true`.
    evidence:
      probe: >-
        The load is charged to the wrong pod. The device's series never name the burner. They name
        another pod during the load, or another device's series name the burner. How sure: High.

  PodLabelsMissing:
    layer: exporter
    verdict: Passed
    severity: warning
    acceptable: true
    headline: The load is charged to no pod
    fix: >-
      Set `DCGM_EXPORTER_KUBERNETES=true`, and mount the pod-resources socket. Under DRA, also set
      `KUBERNETES_ENABLE_DRA=true`, and let the exporter read ResourceSlices; `resource.k8s.io/v1`
      needs 4.8.3.
    evidence:
      probe: >-
        The load is charged to no pod. The device's series name no workload. How sure: Certain for
        the labels `pod`, `exported_pod` and `pod_name`.

  DuplicateSeries:
    layer: exporter
    verdict: Passed
    severity: warning
    acceptable: true
    headline: A sum counts the device more than once
    fix: >-
      Scrape once, merge replicas, or use `max`. If there is one series for each pod on a shared
      device (`vgpu`), the scrape is right: take `max` by device before any sum.
    evidence:
      probe: >-
        A sum counts the device more than once. Several series of one field at the same time. One is
        judged, and so is the copy that differs most from it. How sure: Certain.

  SampleGaps:
    layer: exporter
    verdict: Passed
    severity: warning
    acceptable: true
    headline: Scrapes fail
    fix: See the exporter's `up` series and its CPU limit.
    evidence:
      probe: >-
        Scrapes fail. At least two samples, and a tenth of them, are missing during the load. How
        sure: Certain.

  PodLabelsRenamed:
    layer: exporter
    verdict: Passed
    severity: note
    routine: true
    acceptable: true
    headline: The workload is not in the label `pod`
    fix: Select by that label.
    evidence:
      probe: >-
        The workload is not in the label `pod`, as is usual under a ServiceMonitor. The label that
        names the burner. How sure: Certain.

  GpuUtilAbsentOnMig:
    layer: exporter
    verdict: Passed
    severity: note
    routine: true
    acceptable: true
    headline: Panels that plot `GPU_UTIL` show nothing for a slice
    fix: Plot engine activity.
    evidence:
      probe: >-
        Panels that plot `GPU_UTIL` show nothing for a slice. The series is absent, or always 0. How
        sure: Certain.

  PrometheusUnreachable:
    layer: prometheus
    verdict: Inconclusive
    headline: The load ran, but a request for its samples went unanswered
    fix: Check the chart's `prometheus` values.
    evidence:
      probe: >-
        There was no usable answer. [A failure or a partial answer](prometheus.md#failures), when
        the wait ended. How sure: Certain.

  TooFewSamples:
    layer: prometheus
    verdict: Inconclusive
    headline: The load ran, but there are too few samples to judge
    fix: Use the hold that the fix gives.
    evidence:
      probe: >-
        The samples allow more than one account. A level may have gone unseen or is in doubt, a
        field may be slower than expected, or a measurement over more than one interval would
        explain a wrong reading. How sure: It claims nothing about the exporter.

  TelemetryLate:
    layer: prometheus
    verdict: Inconclusive
    headline: The load ran, but the samples cannot be matched to it in time
    fix: >-
      It names the clocks only if there is evidence against them. Otherwise look for a queue before
      Prometheus, or restart an exporter that serves old values.
    evidence:
      probe: >-
        The samples are not where they are due. They fit only at a lag beyond [the
        fit](method.md#the-fit), or their pod labels name the burner at the wrong time. It also
        replaces a failure that [a clock which could not be measured](method.md#clocks) might have
        caused. As a warning, it reports a skew that was measured and corrected. How sure: Likely. A
        tenant's load could resemble ours.

  QueryEmpty:
    layer: dashboard
    verdict: Failed
    acceptable: true
    headline: A dashboard query gives nothing for the loaded device
    fix: The fix has a query that was run, and agrees.
    evidence:
      probe: >-
        A query gave no series at full load. Its answer, with [the likely cause](queries.md#causes).
        How sure: The answer is certain; the cause is read from the query's text.

  QueryDisagrees:
    layer: dashboard
    verdict: Failed
    acceptable: true
    headline: A dashboard query does not follow the load
    fix: As for `QueryEmpty`.
    evidence:
      probe: >-
        None of a query's series follows the load. Its values at both levels, with [the likely
        cause](queries.md#causes). How sure: As for `QueryEmpty`.

  QueryInvalid:
    layer: dashboard
    verdict: Failed
    firm: true
    headline: A dashboard query could not be run
    fix: Correct it.
    evidence:
      probe: >-
        A query could not be run. The other findings stand. Prometheus's own message, an unknown
        placeholder, a [limit](prometheus.md#failures), or `queries.enabled: false`. How sure:
        Certain.
