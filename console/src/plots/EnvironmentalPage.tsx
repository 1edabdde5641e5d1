export function EnvironmentalPage() {
  return <main />;
}
