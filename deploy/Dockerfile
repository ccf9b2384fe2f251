# Build from the repository's root: docker build -f deploy/Dockerfile -t tamperlens .
FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/tamperlens && /opt/tamperlens/bin/pip install --no-cache-dir "/source[all]"

FROM python:3.11-slim
# Reports print names in the Noto fonts. loky finds a stopped analyzer's own children with pgrep.
RUN apt-get update && apt-get install -y --no-install-recommends fonts-noto-cjk fonts-noto-core procps \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 10001 --create-home --home-dir /data tamperlens
COPY --from=build /opt/tamperlens /opt/tamperlens
ENV PATH=/opt/tamperlens/bin:$PATH TAMPERLENS_HOME=/data NUMBA_CACHE_DIR=/data/compiled
USER tamperlens
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["tamperlens"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
