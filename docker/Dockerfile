# The regfuse command line. Build from the top of the repository:
#   docker build -f docker/Dockerfile -t regfuse .
FROM python:3.12-slim

COPY . /source
RUN pip install --no-cache-dir /source && rm -r /source

# Any user id can run the image: the caches go to /tmp, and the default store beside the data.
ENV HOME=/tmp NUMBA_CACHE_DIR=/tmp/numba REGFUSE_HOME=/data/.regfuse
RUN install -d -o 1000 -g 1000 /data
USER 1000:1000
WORKDIR /data
ENTRYPOINT ["regfuse"]
CMD ["--help"]
