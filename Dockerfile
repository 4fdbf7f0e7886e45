FROM golang:1.26.8-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=${VERSION}" -o /cavity ./cmd/cavity

# The binary links to glibc, and the health checks use curl. The image holds no ClickHouse engine:
# give it CAVITY_NATS and CAVITY_CLICKHOUSE.
FROM debian:12.11-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates curl \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --create-home --uid 10001 cavity
COPY --from=build /cavity /usr/local/bin/cavity
USER cavity
WORKDIR /home/cavity
ENTRYPOINT ["cavity"]
