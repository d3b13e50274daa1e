FROM python:3.11-slim

COPY pyproject.toml README.md /src/
COPY flows /src/flows
COPY grid /src/grid
COPY miner /src/miner
COPY sources /src/sources
RUN pip install --no-cache-dir "/src[dask]" \
    && useradd --create-home --uid 1000 miner \
    && install --directory --owner miner --group miner /workspace

USER miner
WORKDIR /home/miner
ENV MINER_HOME=/workspace \
    NUMBA_CACHE_DIR=/home/miner/numba \
    PYTHONUNBUFFERED=1
VOLUME /workspace
CMD ["miner", "--help"]
