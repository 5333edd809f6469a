FROM python:3.14-slim AS base

FROM base AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/root/.cache/pip \
    pip wheel --no-deps --wheel-dir dist . \
    && python -m venv /opt/regionseek \
    && /opt/regionseek/bin/pip install --constraint constraints.txt "$(echo dist/*.whl)[cluster,heic,traces]"

FROM base
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /cache regionseek \
    && install --directory --owner regionseek --group regionseek /cache /data
COPY --from=build /opt/regionseek /opt/regionseek
# The cluster's services write only to /cache and /tmp, so the rest can be read-only.
# The host :: is every interface, IPv4 and IPv6.
ENV PATH=/opt/regionseek/bin:$PATH \
    HOME=/cache \
    HF_HOME=/cache/huggingface \
    NUMBA_CACHE_DIR=/cache/numba \
    PYTHONUNBUFFERED=1 \
    REGIONSEEK_CACHE=/cache/regionseek \
    REGIONSEEK_HOST=::
WORKDIR /data
# A number, since Kubernetes cannot tell from a name that it is not root.
USER 10001:10001
EXPOSE 7400 7401
ENTRYPOINT ["regionseek"]
CMD ["--help"]
