# kubechurn and a control plane, so that a container needs no network. From the root of the checkout:
#   docker build -f ci/Dockerfile -t kubechurn:local .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -o /out/kubechurn ./cmd/kubechurn
RUN KUBECHURN_CACHE_DIR=/out/cache /out/kubechurn doctor

FROM debian:stable-slim
COPY --from=build /out/kubechurn /usr/local/bin/kubechurn
COPY --from=build --chown=65532:65532 /out/cache /var/cache/kubechurn
ENV KUBECHURN_CACHE_DIR=/var/cache/kubechurn HOME=/tmp
USER 65532:65532
WORKDIR /tmp
ENTRYPOINT ["kubechurn"]
