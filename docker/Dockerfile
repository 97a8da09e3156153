# The one image of every service. Build it from the repository's root: make image
# BASE is Debian or Ubuntu with Python 3.11 and its venv module.
ARG BASE=docker.io/library/python:3.11-slim-bookworm

FROM ${BASE} AS dependencies
# The default index has only the CUDA build of torch, which is several gigabytes.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
ENV PATH=/opt/vandalwatch/bin:$PATH PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
COPY docker/wheels /wheels
COPY docker/requirements.txt docker/torch.txt ./
# If `make wheels` has filled the folder, the build needs no network.
RUN python3 -m venv /opt/vandalwatch \
    && if ls /wheels/*.whl >/dev/null 2>&1; then printf '[global]\nno-index = true\nfind-links = /wheels\n' >/etc/pip.conf; fi \
    && pip install --quiet --no-deps --requirement requirements.txt \
    && pip install --quiet --no-deps --requirement torch.txt --index-url "$TORCH_INDEX" \
    && rm -r /opt/vandalwatch/lib/python3*/site-packages/torch/include

FROM dependencies AS project
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE NOTICE ./
COPY services services
COPY training training
# The check fails if the pinned versions do not meet what the project asks for.
RUN PIP_CONSTRAINT=/source/constraints.txt pip wheel --quiet --no-deps --wheel-dir dist . \
    && pip install --quiet --no-deps --no-warn-script-location --root /project dist/*.whl \
    && PYTHONPATH=$(echo /project/opt/vandalwatch/lib/python3*/site-packages) pip check

FROM ${BASE}
# LightGBM needs OpenMP.
RUN { dpkg --status libgomp1 >/dev/null 2>&1 \
        || { apt-get update && apt-get install --yes --no-install-recommends libgomp1 && rm -r /var/lib/apt/lists/*; }; } \
    && useradd --uid 10001 --home-dir /tmp --no-create-home vandalwatch
# Two layers, so that a new release leaves the large one as it is.
COPY --from=dependencies /opt/vandalwatch /opt/vandalwatch
COPY --from=project /project/opt/vandalwatch /opt/vandalwatch
# The libraries would size their thread pools by the node's cores, and glibc its heaps.
ENV PATH=/opt/vandalwatch/bin:$PATH OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MALLOC_ARENA_MAX=2
USER 10001:10001
WORKDIR /tmp
ENTRYPOINT ["vandalwatch"]
CMD ["--help"]
