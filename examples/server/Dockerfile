# From the project's root, after `npm run build`: docker build -f examples/server/Dockerfile -t REGISTRY/davit .
FROM node:22-slim
COPY package.json /app/
COPY dist /app/dist
USER 1000
ENTRYPOINT ["node", "/app/dist/davit.js"]
