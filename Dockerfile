ARG BASE_IMAGE=python:3.12-slim-bookworm

FROM ${BASE_IMAGE} AS build
ENV UV_NO_CACHE=1 VIRTUAL_ENV=/opt/behaviorci/engine FASTEMBED_CACHE_PATH=/opt/behaviorci/models
WORKDIR /source

# The locked dependencies change least often, so they come first.
COPY requirements.lock ./
RUN pip install --no-cache-dir uv==0.14.0 \
    && uv venv --python /usr/local/bin/python "$VIRTUAL_ENV" \
    && uv pip install --require-hashes --requirements requirements.lock \
    && find "$VIRTUAL_ENV" -type d -name tests -prune -exec rm -r {} +

COPY pyproject.toml README.md LICENSE ./
COPY src src
COPY entrypoint /opt/behaviorci/entrypoint
# Using the engine once fetches the two English models. With the run of pytest, which finds no test and exits with 5,
# it also leaves bytecode for just the modules that a job imports.
RUN uv pip install --no-deps . \
    && "$VIRTUAL_ENV/bin/python" -I -c "\
import behaviorci.action.run, behaviorci.engine.service, scipy.optimize, scipy.special; \
from behaviorci.core.settings import DEFAULT_EMBEDDING_MODEL; \
from behaviorci.engine.models.embedding import embed; \
from behaviorci.engine.models.files import ENGLISH_MODEL; \
from behaviorci.engine.models.entailment import infer; \
import behaviorci.engine.text.recording, behaviorci.engine.text.signal; \
embed(['x'], DEFAULT_EMBEDDING_MODEL); infer('x', 'y', ENGLISH_MODEL)" \
    && { "$VIRTUAL_ENV/bin/pytest" -c /dev/null -p no:cacheprovider -p behaviorci --behaviorci src || [ $? = 5 ]; } \
    && python -m compileall -q "$VIRTUAL_ENV"/lib/python*/site-packages/behaviorci

FROM ${BASE_IMAGE}
# Debian drops a package's version from its mirrors at each security update, so a pin would break the build.
# The official image has no bytecode for the standard library, which every process would compile anew.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git \
    && rm -rf /var/lib/apt/lists/* \
    && python -m compileall -q -j 0 -x '/(site-packages|tests?|idlelib|lib2to3|tkinter|turtledemo)/' \
        /usr/local/lib/python3.*/
COPY --from=build /usr/local/bin/uv /usr/local/bin/uv
COPY --from=build /opt/behaviorci /opt/behaviorci

# The runner replaces HOME and mounts it from the host, so nothing of ours may live there.
ENV FASTEMBED_CACHE_PATH=/opt/behaviorci/models \
    UV_CACHE_DIR=/tmp/uv/cache \
    UV_PYTHON_INSTALL_DIR=/tmp/uv/python
ENTRYPOINT ["/opt/behaviorci/engine/bin/python", "-I", "/opt/behaviorci/entrypoint/main.py"]
