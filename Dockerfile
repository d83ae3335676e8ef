FROM python:3.13-slim
RUN apt-get update && apt-get install -y --no-install-recommends git && rm -rf /var/lib/apt/lists/*
COPY pyproject.toml README.md LICENSE /source/
COPY redisnav /source/redisnav
COPY api /source/api
COPY indexes /source/indexes
RUN pip install --no-cache-dir /source && useradd --create-home redisnav
USER redisnav
WORKDIR /home/redisnav
ENTRYPOINT ["redisnav"]
