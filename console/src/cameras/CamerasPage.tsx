export function CamerasPage() {
  return <main />;
}
