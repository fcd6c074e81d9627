//! The connection to Temporal, and its error messages.

use std::error::Error;
use std::time::Duration;

use serde::de::DeserializeOwned;
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::{Code, ToolError};
use temporalio_client::errors::{ClientConnectError, WorkflowInteractionError};
use temporalio_client::tonic::{self, IntoRequest};
use temporalio_client::{
    Client, ClientOptions, ConnectionOptions, UntypedWorkflow, WorkflowExecutionDescription, WorkflowExecutionStatus,
};
use temporalio_common::envconfig::load_client_config_profile;
use temporalio_common::protos::temporal::api::workflowservice::v1::DescribeNamespaceRequest;

use crate::format::MEMO;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(8);
/// Long enough for the client library's own retries.
const CALL_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub struct Server {
    pub(crate) client: Client,
    pub address: String,
    pub namespace: String,
    /// The namespace can fail over to another cluster, which may not have heard of the latest grants.
    pub can_fail_over: bool,
}

/// A workflow's latest run, and its memo.
pub(crate) struct Described<T> {
    pub status: WorkflowExecutionStatus,
    pub memo: Option<T>,
    pub description: WorkflowExecutionDescription,
}

impl Server {
    /// Every setting but `address` and `name` comes from Temporal's own variables and `temporal.toml`.
    pub async fn connect(address: Option<&str>, name: Option<&str>) -> Result<Self, ToolError> {
        let unusable = |error| {
            ToolError::refused(Code::InvalidArguments, format!("Temporal's settings are unusable: {}.", causes(&error)))
        };
        let mut profile = load_client_config_profile(Default::default(), None).map_err(unusable)?;
        let address = address.map(str::to_owned).or(profile.address.take()).unwrap_or_else(|| "localhost:7233".into());
        let namespace = profile.namespace.clone().unwrap_or_else(|| "default".into());
        profile.address = Some(address.clone());
        let mut options = ConnectionOptions::try_from(profile).map_err(unusable)?;
        let default_name = || format!("{}@{}", std::process::id(), gethostname::gethostname().to_string_lossy());
        options.identity = name.map_or_else(default_name, str::to_owned);

        let unreachable = |cause: String| {
            let advice = "Check --temporal or TEMPORAL_ADDRESS, and the TLS settings or API key. To try it on one machine, run `temporal server start-dev`.";
            ToolError::refused(
                Code::FleetUnavailable,
                format!("no Temporal server answers at {address}: {cause}. {advice}"),
            )
        };
        let connecting = Client::connect(options, ClientOptions::new(namespace.clone()).build());
        let connected = tokio::time::timeout(CONNECT_TIMEOUT, connecting).await;
        let client = connected
            .map_err(|_| unreachable(format!("nothing came in {} s", CONNECT_TIMEOUT.as_secs())))?
            .map_err(|error| match error {
                // This variant does not expose its status as a source.
                ClientConnectError::SystemInfoCallError(status) => unreachable(causes(&status)),
                error => unreachable(causes(&error)),
            })?;
        let mut server = Self { client, address, namespace, can_fail_over: false };
        server.can_fail_over = server.is_global().await?;
        Ok(server)
    }

    /// This process's identity, as Temporal shows it.
    pub fn name(&self) -> &str {
        self.client.connection().identity()
    }

    /// Also serves to check that the server answers and has the namespace.
    pub(crate) async fn is_global(&self) -> Result<bool, ToolError> {
        let request = DescribeNamespaceRequest { namespace: self.namespace.clone(), ..Default::default() };
        let mut service = self.client.connection().workflow_service();
        match self.with_timeout(service.describe_namespace(request.into_request())).await? {
            Ok(answer) => Ok(answer.into_inner().is_global_namespace),
            Err(status) if status.code() == tonic::Code::NotFound => {
                let address = &self.address;
                let name = Encoder::default().quote(&self.namespace);
                let advice = "Check TEMPORAL_NAMESPACE, or make it with `temporal operator namespace create`.";
                Err(ToolError::refused(
                    Code::NoNamespace,
                    format!("Temporal at {address} has no namespace {name}. {advice}"),
                ))
            }
            Err(status) => Err(self.temporal_error(&status)),
        }
    }

    /// `None` if the server has no such workflow.
    pub(crate) async fn describe<T: DeserializeOwned + 'static>(
        &self,
        id: &str,
    ) -> Result<Option<Described<T>>, ToolError> {
        let handle = self.client.get_workflow_handle::<UntypedWorkflow>(id);
        match self.with_timeout(handle.describe(Default::default())).await? {
            Ok(description) => Ok(Some(Described {
                status: description.status(),
                memo: description.memo().get(MEMO).ok().flatten(),
                description,
            })),
            Err(WorkflowInteractionError::NotFound(_)) => Ok(None),
            Err(error) => Err(self.temporal_error(&error)),
        }
    }

    pub(crate) async fn with_timeout<T>(&self, call: impl Future<Output = T>) -> Result<T, ToolError> {
        tokio::time::timeout(CALL_TIMEOUT, Box::pin(call)).await.map_err(|_| {
            let message = format!("Temporal at {} did not answer in {} s.", self.address, CALL_TIMEOUT.as_secs());
            ToolError::refused(Code::FleetUnavailable, message)
        })
    }

    pub(crate) fn temporal_error(&self, error: &(dyn Error + 'static)) -> ToolError {
        let is_denied = |status: &tonic::Status| {
            matches!(status.code(), tonic::Code::Unauthenticated | tonic::Code::PermissionDenied)
        };
        let advice = match chain(error).filter_map(|cause| cause.downcast_ref()).any(is_denied) {
            true => " Check TEMPORAL_API_KEY or the client certificate, and TEMPORAL_NAMESPACE.",
            false => "",
        };
        ToolError::refused(Code::FleetUnavailable, format!("Temporal at {}: {}.{advice}", self.address, causes(error)))
    }
}

fn chain<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |error| (*error).source())
}

/// The innermost error's message. The outer errors only name layers of the client library.
pub(crate) fn causes(error: &(dyn Error + 'static)) -> String {
    let root = chain(error).last().unwrap_or(error);
    let text = root.downcast_ref::<tonic::Status>().map_or_else(|| root.to_string(), |status| status.message().into());
    Encoder::default().inline(clip(&text, 300).trim_end_matches('.'))
}
