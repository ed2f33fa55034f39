import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

export default defineConfig(({ command }) => ({
  // Relative in a build, so that it works under any path prefix.
  base: command === 'build' ? './' : '/console/',
  plugins: [react()],
  resolve: { tsconfigPaths: true },
  // The policy app replaces it on each request.
  html: { cspNonce: 'CSP_NONCE' },
  // The content security policy admits no data: URL.
  build: { assetsInlineLimit: 0, chunkSizeWarningLimit: 1500 },
  server: { proxy: { '^/(admin|auth)/': `http://127.0.0.1:${process.env.TOOLGATE_POLICY_PORT ?? 8081}` } },
}));
