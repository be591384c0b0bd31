// `davit/kube` on Node, which can also read a kubeconfig.
export * from './kube.web.ts';
export { type ConnectOptions, connect } from './plugins/credentials/kubeconfig.ts';
