import { DavitError } from './errors.ts';
import type { JsonMap } from './json.ts';
import type { ChartOrder } from './order/order.ts';
import type { ReleaseAddress } from './release/address.ts';
import type { HelmRecord, RecordChart } from './release/record.ts';

export interface ManifestFile {
  /** Shown in errors, before the line. */
  name: string;
  text: string;
}

/** What rendering a chart adds to its manifests. */
export interface RenderedChart extends RecordChart {
  /** The values that the user supplied. */
  config?: JsonMap;
  notes?: string;
  /** The revision that it was rendered to become. */
  revision?: number;
  /** It took values from the revision before that one, so a run that would write another revision refuses it. */
  reusedValues?: boolean;
  order?: ChartOrder;
}

/** What a chart is rendered against. */
export interface RenderContext {
  release: ReleaseAddress;
  /** The revision that the result will become. */
  revision: number;
  isInstall: boolean;
  /** The revision that an upgrade follows, whose values it may reuse. */
  base(): Promise<HelmRecord | undefined>;
}

/** Called again whenever the release or the cluster's kinds have changed before the run could start. */
export type Render = (context: RenderContext) => Promise<Bundle>;

/** The input of a deploy. Hooks and a chart's `crds/` are among the manifests, told apart as Helm's output marks them. */
export interface Bundle {
  kind: 'DavitBundle';
  version: 1;
  manifests: ManifestFile[];
  chart?: RenderedChart;
}

export function bundleOf(manifests: ManifestFile[]): Bundle {
  return { kind: 'DavitBundle', version: 1, manifests };
}

export function emptyInput(detail: string): DavitError {
  return new DavitError('empty-input', `${detail}. If that is intended, pass --allow-empty.`);
}
