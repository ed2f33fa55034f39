FROM node:22-slim AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:22-slim
ENV NODE_ENV=production TOOLGATE_HOST=0.0.0.0 TOOLGATE_DATA_DIR=/data
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
RUN ln -s /app/dist/toolgate.js /usr/local/bin/toolgate && install -d -o node -g node -m 700 /data
USER node
EXPOSE 8080 8081
ENTRYPOINT ["toolgate"]
CMD ["start"]
