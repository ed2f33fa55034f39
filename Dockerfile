FROM node:22-slim AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:22-slim
ENV NODE_ENV=production TOOLGATE_HOST=0.0.0.0 TOOLGATE_DATA_DIR=/data
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
RUN ln -s /app/dist/toolgate.js /usr/local/bin/toolgate && install -d -o 1000 -g 1000 -m 700 /data
# The base image's `node`, by number so that Kubernetes can tell that it is not root.
USER 1000:1000
# An embedded Toolgate keeps its database and its secret key here.
VOLUME /data
EXPOSE 8080 8081
HEALTHCHECK --interval=30s --timeout=10s --start-period=60s CMD ["toolgate", "health"]
ENTRYPOINT ["toolgate"]
CMD ["start"]
