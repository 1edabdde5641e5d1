import type { components } from "../api/schema";

type Schemas = components["schemas"];

export type Channel = Schemas["RunChannelInfo"];
export type Clip = Schemas["Clip"];
export type Footage = Schemas["Footage"];
export type Difference = Schemas["Difference"];
export type ElodinRun = Schemas["ElodinRun"];
export type ImportProgress = Schemas["ImportProgress"];
export type ProfileFile = Schemas["ProfileFile"];
export type RunEntry = Schemas["RunEntry"];
export type RunInfo = Schemas["RunInfo"];
export type RunLine = Schemas["RunLine"];
export type Series = Schemas["RunSeries"];
export type Session = Schemas["Session"];
export type Statistics = Schemas["RunStatistics"];
export type Drift = Schemas["Drift"];
export type DriftPoint = Schemas["DriftPoint"];
export type FiringRow = Schemas["FiringRow"];
export type Firings = Schemas["Firings"];
export type History = Schemas["History"];
export type Scope = Schemas["Scope"];
export type Work = Schemas["Filling"];
