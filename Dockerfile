# Every program in one image, with no shell and no root. `make image` builds the same without Docker.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION=dev
RUN make dist ARCH=$TARGETARCH VERSION=$VERSION
# `capline demo` and the sweep of a very large cohort write to /tmp. All else can be read-only.
RUN mkdir /empty && mkdir -m 1777 /empty/tmp

FROM scratch
COPY --from=build /empty/ /
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/dist/bin/ /usr/local/bin/
ENV PATH=/usr/local/bin
# A number, because Kubernetes cannot tell whether a name is root.
USER 65532:65532
CMD ["capline"]
