# docker build -t signsight .
# docker build -t signsight:cuda --target cuda .

FROM python:3.11.13-slim-bookworm AS base

FROM base AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PATH=/opt/venv/bin:$PATH
WORKDIR /src
# The dependencies get their own layer, which a change of code or model leaves alone.
COPY pyproject.toml constraints.txt ./
RUN python -m venv /opt/venv \
 && python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" > requirements.txt \
 && pip install -c constraints.txt -r requirements.txt
COPY README.md ./
COPY app app
COPY training training
COPY examples examples
COPY models models
RUN pip install --no-deps .

FROM build AS build-cuda
# Side by side, the two packages lose CUDA. The extras bring the CUDA and cuDNN that match.
RUN pip uninstall -y onnxruntime \
 && pip install -c constraints.txt "onnxruntime-gpu[cuda,cudnn]"

FROM base AS runtime
ENV PATH=/opt/venv/bin:$PATH SIGNSIGHT_HOST=0.0.0.0 SIGNSIGHT_PORT=8000
# exiftool reads the GPS track that a dashcam or an action camera keeps inside its video.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends libimage-exiftool-perl \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --no-create-home signsight
USER 10001
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=15s \
  CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['SIGNSIGHT_PORT'])); c.request('GET', '/readyz'); assert c.getresponse().status == 200"]
ENTRYPOINT ["signsight"]
CMD ["serve"]

FROM runtime AS cuda
ENV SIGNSIGHT_PROVIDER=cuda NVIDIA_DRIVER_CAPABILITIES=compute,utility
COPY --from=build-cuda /opt/venv /opt/venv

FROM runtime AS cpu
COPY --from=build /opt/venv /opt/venv
