export function Viewer() {
  return <main />;
}
