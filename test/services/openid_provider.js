// An OpenID provider for the tests, with the library's own sign-in and consent pages.
// Any password signs in. The account ann is ann@example.com, in the group payments.
//
// Usage: node openid_provider.js HOST:PORT REDIRECT_URI
import Provider from "oidc-provider";

const [address, redirectURI] = process.argv.slice(2);

const provider = new Provider(`http://${address}`, {
  clients: [{ client_id: "launchpad", client_secret: "client-secret", redirect_uris: [redirectURI], grant_types: ["authorization_code", "refresh_token"] }],
  claims: { email: ["email", "email_verified"], profile: ["name"], groups: ["groups"] },
  issueRefreshToken: () => true,
  rotateRefreshToken: true,
  findAccount: (_context, id) => ({
    accountId: id,
    claims: () => ({ sub: id, email: `${id}@example.com`, email_verified: id !== "unverified", groups: ["payments"] }),
  }),
});

// The pages would fetch a font from the internet.
provider.use(async (context, next) => {
  context.set("Content-Security-Policy", "default-src 'self' 'unsafe-inline'");
  await next();
});

const [host, port] = address.split(":");
provider.listen(Number(port), host);
