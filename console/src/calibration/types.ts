import type { Schemas } from "../api/types";

export type BallValve = Schemas["BallValveView"];
export type Match = Schemas["Match"];
export type Outcome = Schemas["Outcome"];
export type Overview = Schemas["Overview"];
export type Preview = Schemas["Preview"];
export type Sensor = Schemas["SensorView"];
export type SensorResult = Schemas["Result"];
