# Two targets: extractor (torch, no boosters) and trainer (boosters, no torch). Build from the repository's root.
# No CUDA base image is needed: the wheels bring CUDA's libraries, and the container toolkit brings the driver.
ARG BASE=python:3.13-slim-trixie

# Its own stage, so that an edit to pyproject.toml that changes no dependency reinstalls nothing.
FROM ${BASE} AS requirements
WORKDIR /requirements
COPY pyproject.toml docker/requirements.py ./
RUN python3 requirements.py extract >extract.txt && python3 requirements.py train >train.txt

FROM ${BASE} AS common
# USER is set because torch asks for a name, and the host's user id has none in here.
ENV PATH=/opt/venv/bin:$PATH \
    PYTHONPATH=/opt/homeworth \
    PYTHONSAFEPATH=1 \
    PYTHONUNBUFFERED=1 \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    HOME=/tmp \
    USER=homeworth
RUN python3 -m venv /opt/venv && mkdir /data
COPY constraints.txt /opt/
WORKDIR /data

FROM common AS extractor
COPY --from=requirements /requirements/extract.txt /opt/
RUN pip install --no-cache-dir --constraint /opt/constraints.txt --requirement /opt/extract.txt \
    && install --directory --mode 1777 /weights
ENV HF_HOME=/weights/huggingface \
    HOMEWORTH_CACHE=/weights/homeworth
COPY shared /opt/homeworth/shared
COPY extract /opt/homeworth/extract
USER 1000:1000
ENTRYPOINT ["python", "-m", "extract"]

FROM common AS trainer
# LightGBM's wheel reaches a GPU through OpenCL, which finds NVIDIA's driver by this file.
# Debian keeps only the current version of a package, so the base image's release is its pin.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && mkdir -p /etc/OpenCL/vendors \
    && echo libnvidia-opencl.so.1 >/etc/OpenCL/vendors/nvidia.icd
COPY --from=requirements /requirements/train.txt /opt/
RUN pip install --no-cache-dir --constraint /opt/constraints.txt --requirement /opt/train.txt
COPY shared /opt/homeworth/shared
COPY train /opt/homeworth/train
USER 1000:1000
ENTRYPOINT ["python", "-m", "train"]
