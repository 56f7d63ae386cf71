# A Waggle worker. Add the toolchains that your agents need in an image of your own. See docs/operations/server.md.
FROM node:22-bookworm-slim AS build
WORKDIR /opt/waggle
COPY package.json package-lock.json tsconfig.json ./
RUN npm ci --ignore-scripts
COPY scripts scripts
COPY src src
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:22-bookworm-slim
RUN apt-get update \
  && apt-get install -y --no-install-recommends bubblewrap ca-certificates git \
  && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/waggle/package.json /opt/waggle/
COPY --from=build /opt/waggle/node_modules /opt/waggle/node_modules
COPY --from=build /opt/waggle/dist /opt/waggle/dist
# A new volume takes the owner of the folder that it is mounted on.
RUN chmod 755 /opt/waggle/dist/cli/main.js \
  && ln -s /opt/waggle/dist/cli/main.js /usr/local/bin/waggle \
  && install -d -o node -g node -m 700 /var/lib/waggle \
  && install -d -o node -g node /workspace
USER node
ENV WAGGLE_HOME=/var/lib/waggle
WORKDIR /workspace
ENTRYPOINT ["waggle"]
CMD ["worker"]
