//! Refusals, in GRP's error envelope.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub type Result<T, E = ApiError> = std::result::Result<T, E>;

macro_rules! codes {
    ($($variant:ident $status:literal $name:literal,)*) => {
        /// Why a call was refused.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Code { $($variant),* }

        impl Code {
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            pub fn http_status(self) -> u16 {
                match self { $(Self::$variant => $status),* }
            }
        }
    };
}

codes! {
    AuthRequired        401 "auth.required",
    InvalidToken        401 "auth.invalid_token",
    TokenSuperseded     401 "participant.token_superseded",
    InvalidPassword     401 "auth.invalid_password",
    MandateRequired     403 "auth.mandate_required",
    MandateNotAccepted  403 "auth.mandate_not_accepted",
    MandateMalformed    401 "mandate.malformed",
    MandateIssuer       401 "mandate.issuer_refused",
    IssuerUnavailable   503 "mandate.issuer_unavailable",
    MandateSignature    401 "mandate.signature",
    MandateValidity     401 "mandate.validity",
    MandateRoom         403 "mandate.room",
    MandateAction       403 "mandate.action",
    MandateWeight       403 "mandate.weight",
    MandateRate         429 "mandate.rate",
    MandateRevocation   401 "mandate.revocation",
    RoomNotFound        404 "room.not_found",
    JoinRequired        403 "room.join_required",
    InviteRequired      403 "room.invite_required",
    AtCapacity          409 "room.at_capacity",
    Concluded           400 "room.concluded",
    DecisionNotOpen     400 "decision.not_open",
    DecisionNotFound    404 "decision.not_found",
    DecisionProposing   400 "decision.proposing",
    DecisionAlreadyOpen 409 "decision.already_open",
    InvalidOption       400 "choice.invalid_option",
    NotEligible         403 "choice.not_eligible",
    InviteInvalid       400 "invite.invalid",
    AuthorityDenied     403 "authority.denied",
    InputInvalid        400 "input.invalid",
    InputTooLarge       413 "input.invalid",
    IdempotencyConflict 409 "idempotency.conflict",
    RateLimited         429 "rate_limit.exceeded",
    Internal            500 "internal.error",
    NotFound            404 "vendor:quorate:not_found",
    MethodNotAllowed    405 "vendor:quorate:method_not_allowed",
    OriginRefused       403 "vendor:quorate:origin_refused",
    Suspended           403 "vendor:quorate:suspended",
    Moved               410 "vendor:quorate:moved",
    Conflict            409 "vendor:quorate:conflict",
    Damaged             500 "vendor:quorate:damaged",
    Stale               409 "vendor:quorate:stale",
    Unavailable         503 "vendor:quorate:unavailable",
    RequestTimeout      408 "vendor:quorate:request_timeout",
}

impl Code {
    pub fn because(self, message: impl Into<String>) -> ApiError {
        let message = message.into();
        let refusal = Refusal {
            code: self,
            message,
            hint: None,
            details: None,
            retry_after: None,
            cause: None,
        };
        ApiError(Box::new(refusal))
    }
}

/// A refusal with a message that lets the caller correct itself.
#[derive(Clone, Debug)]
pub struct ApiError(Box<Refusal>);

#[derive(Clone, Debug)]
pub struct Refusal {
    pub code: Code,
    pub message: String,
    pub hint: Option<String>,
    pub details: Option<Value>,
    /// Seconds.
    pub retry_after: Option<u64>,
    /// What broke inside the host. It is logged, and never sent.
    pub cause: Option<String>,
}

/// Refuses malformed input.
pub fn invalid(message: impl Into<String>) -> ApiError {
    Code::InputInvalid.because(message)
}

impl ApiError {
    /// A failure of the host. The cause must hold no credential and no ballot.
    pub fn fault(cause: impl fmt::Display) -> Self {
        let mut error = Code::Internal
            .because("the host failed, and the call may or may not have taken effect")
            .hint("read the room, or repeat the call with the same Idempotency-Key");
        error.0.cause = Some(cause.to_string());
        error
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    /// Says what broke, for the log alone.
    pub fn caused_by(mut self, cause: impl Into<String>) -> Self {
        self.0.cause = Some(cause.into());
        self
    }

    pub fn details(mut self, details: Value) -> Self {
        self.0.details = Some(details);
        self
    }

    /// Says that the call could succeed once its caller has signed in.
    pub fn until_signed_in(self) -> Self {
        self.details(json!({ "sign_in": true }))
    }

    pub fn asks_for_sign_in(&self) -> bool {
        self.details.as_ref().is_some_and(|details| details.get("sign_in").is_some())
    }

    pub fn retry_after(mut self, seconds: u64) -> Self {
        self.0.retry_after = Some(seconds.max(1));
        self
    }

    pub fn envelope<'a>(&'a self, request_id: &'a str) -> ErrorEnvelope<'a> {
        let Refusal { code, message, hint, details, .. } = &*self.0;
        let (hint, details) = (hint.as_deref(), details.as_ref());
        ErrorEnvelope { error: ErrorBody { code: code.name(), message, hint, details, request_id } }
    }
}

impl std::ops::Deref for ApiError {
    type Target = Refusal;

    fn deref(&self) -> &Refusal {
        &self.0
    }
}

impl fmt::Display for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code.name(), self.message)
    }
}

impl std::error::Error for ApiError {}

/// For JSON that the host itself wrote. serde's message may quote the data, so it is left out.
impl From<serde_json::Error> for ApiError {
    fn from(error: serde_json::Error) -> Self {
        Self::fault(format!("JSON {:?} error at column {}", error.classify(), error.column()))
    }
}

#[derive(Serialize, JsonSchema)]
pub struct ErrorEnvelope<'a> {
    error: ErrorBody<'a>,
}

#[derive(Serialize, JsonSchema)]
struct ErrorBody<'a> {
    code: &'a str,
    message: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    details: Option<&'a Value>,
    request_id: &'a str,
}
