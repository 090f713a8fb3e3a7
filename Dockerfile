# docker build -t cgassets .
# docker run --init -p 127.0.0.1:3000:3000 -v cgassets:/data cgassets
FROM python:3.14-slim-bookworm

# pip compiles pyopal, and Triton needs a compiler too, to fine-tune on a GPU.
# Debian replaces a package when it mends it, so a pinned version would soon be gone.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends diamond-aligner g++ make mmseqs2 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 cgassets \
    && install -d -o cgassets /data

WORKDIR /opt/cgassets
COPY pyproject.toml requirements.lock README.md LICENSE ./
COPY cgassets cgassets
RUN pip install --no-cache-dir --constraint requirements.lock .

USER 1000
ENV CGASSETS_HOME=/data HF_HOME=/data/huggingface
WORKDIR /data
VOLUME /data
EXPOSE 3000
# The UI has no login: publish the port on the host's loopback address only.
CMD ["cgassets", "ui", "--host", "0.0.0.0"]
