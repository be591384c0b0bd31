export type { Bundle } from '../core/bundle.ts';
export { DavitError } from '../core/errors.ts';
export type { SavedPlan } from '../core/plan/approval.ts';
export type { PlanView } from '../core/plan/preview.ts';
export type { Strategy, StrategyContext, Subject, Tracked, WaitContext, Waiter } from '../core/plugins.ts';
export type { Verdict } from '../core/readiness/verdict.ts';
export type { DriftReport } from '../core/run/rehearsal.ts';
export type { Reconciliation, RunEvent, RunView as Run } from '../core/run/view.ts';
export type { Advance, Davit } from './davit.ts';
export { type Operation, RunError } from './operation.ts';
export type {
  AdvanceOptions,
  Chart,
  DeployOptions,
  ReconcileOptions,
  RollbackOptions,
  Source,
  UninstallOptions,
} from './options.ts';
export type { Plugin, PluginKit } from './plugins.ts';
