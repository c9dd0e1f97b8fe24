# LOCK=base gives the operator's image; cuda12 or cuda13 gives the burner's.
FROM python:3.12-slim
ARG LOCK=base
COPY requirements/${LOCK}.txt /tmp/requirements.txt
RUN pip install --no-cache-dir --no-deps -r /tmp/requirements.txt
RUN --mount=target=/src pip install --no-cache-dir --no-deps /src
# The NVIDIA container runtime mounts CUDA's driver library and NVML for these.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
# GKE mounts the driver here, and sets no search path.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64
USER 65532:65532
