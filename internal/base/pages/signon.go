package pages

// The pages of single sign-on.
const (
	Own           = "/me"
	Device        = "/device"
	SignOn        = "/settings/sign-on"
	People        = "/clients?view=people"
	RaiseRequests = "/clients?view=raises"
	// SignOnCallback is where the identity provider sends a browser back to.
	SignOnCallback = "/sign-in/callback"
)

// The routes that programs call for single sign-on.
const (
	OAuthMetadata = "/.well-known/oauth-authorization-server"
	OAuthDevice   = "/oauth/device_authorization"
	OAuthToken    = "/oauth/token"
	OAuthRevoke   = "/oauth/revoke"
	SCIM          = "/scim/v2"
)

// OAuthKeyScope asks the device flow for one token that lasts the whole sign-in.
const OAuthKeyScope = "key"
