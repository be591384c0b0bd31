export { type AppOptions, createApp } from './library/app.ts';
