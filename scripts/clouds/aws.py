"""Writes the entry for aws from botocore's service models, as the AWS CLI presents them.

Run it with the Python that has the AWS CLI 2, and read the difference before you commit it.
"""

import re
from collections.abc import Iterator

import awscli
from awscli.clidriver import ServiceOperation, create_clidriver
from entries import Command, Grammar, Guard, write

# A name alone proves nothing, so read through a service's operations before you add it.
SERVICES = """
accessanalyzer account acm acm-pca amp apigateway apigatewayv2 application-autoscaling apprunner
appsync athena autoscaling backup batch budgets ce cloudformation cloudfront cloudtrail cloudwatch
codeartifact codebuild codepipeline cognito-idp compute-optimizer configservice deploy directconnect
dms docdb dynamodb dynamodbstreams ec2 ecr ecr-public ecs efs eks elasticache elasticbeanstalk elb
elbv2 emr es events firehose fsx globalaccelerator glue guardduty health iam identitystore
inspector2 kafka kinesis kms lambda logs memorydb mq neptune network-firewall opensearch
organizations pi pricing ram rds redshift resource-explorer-2 resource-groups
resourcegroupstaggingapi route53 route53domains route53resolver s3api s3control sagemaker
savingsplans scheduler secretsmanager securityhub service-quotas servicediscovery ses sesv2 shield
sns sqs ssm sso-admin stepfunctions sts support synthetics transfer wafv2 xray
"""
READS = re.compile(
    r"(batch-)?(describe|get|list|lookup|search|filter|head)(-.*)?"
    r"|scan|query|simulate-.*-policy|select-(aggregate-)?resource-config"
)
# Named as reads, but they take a job from a queue, start work or make something.
ACTS = {
    "cognito-idp get-user-attribute-verification-code",
    "ec2 get-flow-logs-integration-template",
    "iam get-human-readable-summary",
    "inspector2 get-cis-scan-report",
    "stepfunctions get-activity-task",
    "support get-attachment-upload-links",
    "xray get-sampling-targets",
}
# An operation is taken to return a credential if its answer has a member of such a name.
SECRET_MEMBER = re.compile(
    r".*(password|passphrase|secret|secretstring|secretbinary|secretaccesskey|privatekey|presharedkey"
    r"|credentials?|token|authkey|apikeys?|seed|passworddata|presignedurl|downloadurl)",
    re.IGNORECASE,
)
HARMLESS_MEMBER = re.compile(
    r".*(next|pagination|continuation|page|client|request|idempotency|lock|creation|forward"
    r"|backward|change|update|sequence)token",
    re.IGNORECASE,
)
# These return one under another name.
SECRETS = re.compile(
    r"acm get-acme-external-account-binding-credentials|apigateway get-usage-plan-keys?"
    r"|appsync (list-api-keys|get-graphql-api-environment-variables)|athena get-resource-dashboard"
    r"|cognito-idp (.*-identity-provider(-by-identifier)?|list-user-pool-client-secrets)"
    r"|ec2 get-vpn-connection-device-sample-configuration|glue get-(connections?|dashboard-url)"
    r"|support get-attachment-download-link|wafv2 get-decrypted-api-key"
)
# In these the member is masked or absent, names a role, or is no credential.
HARMLESS = re.compile(
    r"apigateway .*|codebuild batch-get-(builds|build-batches)|codepipeline get-pipeline-state"
    r"|configservice .*|(docdb|neptune|rds) describe-.*|elbv2 .*|fsx .*|glue .*-tables?(-.*)?"
    r"|iam list-virtual-mfa-devices|redshift describe-clusters|securityhub get-findings"
)

GRAMMAR = Grammar(
    "aws",
    # Any value can be file://PATH, or hold KEY@=file://PATH. Version 1 also fetches addresses.
    Guard(
        "sends a file's content, or is an option",
        ("--*", "*file://*", "*fileb://*", "http://*", "https://*"),
    ),
    left_out=re.compile(r"--(with-decryption|include-values?|cli-input-.*|generate-cli-skeleton)"),
    hostnames=re.compile("--bucket-region"),
    positional=False,
)


def members(shape, seen: set[str]) -> Iterator[str]:
    """The names of all the texts that an answer of this shape can hold."""
    if shape is None or shape.name in seen:
        return
    if shape.type_name == "structure":
        seen.add(shape.name)
        for name, member in shape.members.items():
            if member.type_name in ("string", "blob") and not getattr(member, "enum", None):
                yield name
            yield from members(member, seen)
    elif shape.type_name in ("list", "map"):
        yield from members(shape.member if shape.type_name == "list" else shape.value, seen)


def is_secret(words: str, model) -> bool:
    names = members(model.output_shape, set())
    found = [n for n in names if SECRET_MEMBER.fullmatch(n) and not HARMLESS_MEMBER.fullmatch(n)]
    return bool(SECRETS.fullmatch(words) or (found and not HARMLESS.fullmatch(words)))


def commands() -> Iterator[Command]:
    driver = create_clidriver()
    global_options = [f"--{name}" for name in driver.arg_table]
    for service in SERVICES.split():
        for name, operation in driver.subcommand_table[service].subcommand_table.items():
            words = f"{service} {name}"
            # The CLI's own additions to a service, such as `eks get-token`, have no model.
            modelled = isinstance(operation, ServiceOperation)
            if not modelled or not READS.fullmatch(name) or words in ACTS:
                continue
            model, arguments = operation._operation_model, operation.arg_table
            if model.has_event_stream_output or "outfile" in arguments:
                continue
            options = {
                argument.cli_name: argument.cli_type_name != "boolean"
                for argument in arguments.values()
                # aws would take an operation's --endpoint for the start of --endpoint-url.
                if not any(longer.startswith(argument.cli_name) for longer in global_options)
            }
            yield Command((service, name), options, is_secret(words, model))


write(GRAMMAR, awscli.__version__, commands())
