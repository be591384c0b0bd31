# serverless deploy --region REGION --param cluster=NAME --param layer=ARN
service: tenants
configValidationMode: error

provider:
  name: aws
  runtime: nodejs24.x
  architecture: x86_64
  iam:
    role:
      statements:
        - Effect: Allow
          Action: [eks:DescribeCluster]
          Resource:
            Fn::Sub: arn:${AWS::Partition}:eks:${AWS::Region}:${AWS::AccountId}:cluster/${param:cluster}

package:
  excludeDevDependencies: false
  patterns: ["!**", "dist/lambda/**", "chart/**"]

functions:
  tenants:
    handler: dist/lambda/handler.handler
    timeout: 300
    memorySize: 1024
    # It holds bin/helm. Lambda unpacks a layer into /opt, and /opt/bin is on PATH.
    layers: ["${param:layer}"]
    environment:
      EKS_CLUSTER: ${param:cluster}
      # Helm keeps its caches there, and only /tmp can be written.
      HOME: /tmp
