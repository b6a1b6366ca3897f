# The sync server alone. See docs/hosting.md.
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --package waybook-server

FROM debian:bookworm-slim
# The certificates are for --database.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /source/target/release/waybook-server /usr/local/bin/
RUN install --directory --owner=10001 --group=10001 --mode=700 /data
USER 10001:10001
EXPOSE 8080
ENTRYPOINT ["waybook-server"]
CMD ["serve", "--listen", "0.0.0.0:8080", "--data", "/data", "--log-format", "json"]
