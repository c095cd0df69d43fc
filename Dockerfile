FROM node:22-bookworm AS build
WORKDIR /app
COPY . .
RUN npm ci && npm prune --omit=dev --ignore-scripts

FROM node:22-bookworm-slim
WORKDIR /app
COPY --from=build /app /app
RUN ln -s /app/dist/statetape.js /usr/local/bin/statetape && install -d -o node -g node -m 700 /data
USER node
ENV STATETAPE_DATA=/data STATETAPE_HOST=0.0.0.0
VOLUME /data
EXPOSE 4780
HEALTHCHECK --interval=10s --timeout=5s --start-period=120s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:4780/healthz').then((r) => process.exit(r.ok ? 0 : 1))"]
ENTRYPOINT ["statetape"]
CMD ["serve"]
