# What is yours in a deployment of serverless.yml. Copy it, and pass --param settings=FILE.
environment:
  # CloudFormation looks this up in Secrets Manager, so the token is in no template.
  DAVIT_TOKEN: "{{resolve:secretsmanager:davit-token}}"
  DAVIT_CONFIG: |
    clusters:
      default:
        namespaces: [shop]
        access: { type: eks, name: production, region: eu-west-1 }

# For a cluster with a `role`, allow sts:AssumeRole on that role instead.
statements:
  - Effect: Allow
    Action: [eks:DescribeCluster]
    Resource:
      Fn::Sub: arn:${AWS::Partition}:eks:eu-west-1:${AWS::AccountId}:cluster/production

# For a cluster whose endpoint is private:
# vpc:
#   securityGroupIds: [sg-0123456789abcdef0]
#   subnetIds: [subnet-0123456789abcdef0, subnet-0123456789abcdef1]
