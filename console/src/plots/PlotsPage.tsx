export function PlotsPage() {
  return <main />;
}
